import { Writable } from 'node:stream';

const MAX_CHANNELS = 32;

/** The streams on which one client follows several terminals at once. Each marks its frames with its number. */
export class Channels {
  private readonly open = new Map<number, Writable>();

  constructor(private readonly stream: Writable) {
    stream.on('close', () => this.open.forEach((each) => each.destroy()));
  }

  /** Without a number, it is the client's own stream. */
  get(channel: number | undefined): Writable {
    const { stream, open } = this;
    if (channel === undefined) return stream;
    if (!open.has(channel) && open.size >= MAX_CHANNELS)
      throw new Error(`only ${MAX_CHANNELS} channels may be open`);
    const marked =
      open.get(channel) ??
      new Writable({
        decodeStrings: false,
        write: (frame: string, _encoding, done) =>
          void (
            stream.writable &&
            stream.write(`${frame.trimEnd().slice(0, -1)},"channel":${channel}}\n`, () => done())
          ),
      });
    open.set(channel, marked);
    return marked;
  }

  close(channel: number): void {
    this.open.get(channel)?.destroy();
    this.open.delete(channel);
  }
}

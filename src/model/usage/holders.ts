import { compareOrigins, type FileOrigin } from '../files.ts';

export interface Holder {
  file: FileOrigin;
  /** Another file holds one of its ids, or no longer does. */
  sharingChanged?(): void;
}

/** The files that hold each id, the likeliest origin first. Nearly every id has one, which needs no array. */
export class Holders<H extends Holder> {
  private readonly byId = new Map<string, H | H[]>();

  /** A holder that says that its record is a copy goes after all others. */
  constructor(private readonly isCopy: (holder: H, id: string) => boolean = () => false) {}

  of(id: string): H[] {
    const held = this.byId.get(id) ?? [];
    return Array.isArray(held) ? held : [held];
  }

  first(id: string): H | undefined {
    const held = this.byId.get(id);
    return Array.isArray(held) ? held[0] : held;
  }

  set(id: string, holder: H, holds: boolean): void {
    if ((this.byId.get(id) ?? holder) === holder)
      return void (holds ? this.byId.set(id, holder) : this.byId.delete(id));
    const all = this.of(id).filter((other) => other !== holder);
    if (holds) all.push(holder);
    all.sort(
      (a, b) => Number(this.isCopy(a, id)) - Number(this.isCopy(b, id)) || compareOrigins(a.file, b.file),
    );
    this.byId.set(id, all.length > 1 ? all : (all[0] as H));
    for (const each of all) each.sharingChanged?.();
  }
}

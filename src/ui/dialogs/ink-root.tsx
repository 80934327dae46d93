import { Writable } from 'node:stream';
import chalk from 'chalk';
import { Box, type DOMElement, type Instance, measureElement, render, Text } from 'ink';
import { createRef, type ReactNode } from 'react';
import type { DialogContent, MessageContent, Overlay } from '../page.ts';
import { inkColour, parseInkRow } from '../paint/ink-colours.ts';
import type { Layer, Rect, Size } from '../paint/painter.ts';
import { type Line, line, look } from '../paint/line.ts';
import { label } from '../text.ts';
import { COLUMN_GAP } from './sizes.ts';

const MAX_DRAWINGS = 32;
const INK_OPTIONS = { debug: true, exitOnCtrlC: false, patchConsole: false, isScreenReaderEnabled: false };

/** What Ink has drawn, and where it goes. */
export type Drawing = Pick<Layer, 'rect' | 'lines'>;

/** One row of styled text. Spans are already safe to print, so pass text from logs this way. */
const Row = ({ spans }: { spans: Line }): ReactNode => (
  <Text wrap="truncate">
    {spans.map(({ text, style }, index) => (
      <Text
        key={index}
        color={inkColour(style?.fg)}
        backgroundColor={inkColour(style?.bg)}
        bold={style?.bold}
      >
        {text}
      </Text>
    ))}
  </Text>
);

/** A rounded border, with a title and a hint on its top edge. */
const DialogBox = ({ title, hint, columns }: DialogContent): ReactNode => (
  <Box flexDirection="column" borderStyle="round" borderColor={inkColour('focus')} paddingX={1}>
    <Box marginTop={-1}>
      <Row spans={line(' ', look.strong(title), look.dim(`  ${hint} `))} />
    </Box>
    <Box columnGap={COLUMN_GAP}>
      {columns.map(({ width, rows }, column) => (
        <Box key={column} flexDirection="column" width={width}>
          {rows.map((spans, row) => (
            <Row key={row} spans={spans} />
          ))}
        </Box>
      ))}
    </Box>
  </Box>
);

/** Shown in place of the page, when that cannot be drawn. */
const Message = ({ sentences }: MessageContent): ReactNode => (
  <Box flexDirection="column" alignItems="center" paddingX={1}>
    {sentences.map((sentence, index) => (
      <Text key={index} color={inkColour('dim')}>
        {label(sentence) || ' '}
      </Text>
    ))}
  </Box>
);

function centre({ width, height }: Size, within: Size): Rect {
  const rows = Math.min(height, within.height);
  return { x: Math.max(0, within.width - width) >> 1, y: (within.height - rows) >> 1, width, height: rows };
}

/** The Ink application, which draws what stands still. */
export class InkRoot {
  private ink: Instance | undefined;
  private readonly box = createRef<DOMElement>();
  private readonly drawings = new Map<string, Drawing>();
  private output = '';
  /** Stands in for the terminal. With `debug`, Ink writes each frame whole and clears nothing. */
  private readonly stdout = new Writable({
    write: (frame: Buffer, _encoding, done) => {
      this.output = frame.toString();
      done();
    },
  }) as NodeJS.WriteStream;

  constructor() {
    // Ink colours through chalk, and `inkColour` needs 256 colours of it, whatever the terminal has.
    chalk.level = 2;
  }

  /** Ink takes tens of milliseconds to draw the help, so it draws each overlay only once for each size. */
  draw(overlay: Overlay, size: Size): Drawing {
    const key = JSON.stringify([overlay, size]);
    const known = this.drawings.get(key);
    if (known) return known;
    const { stdout, box } = this;
    const root = (
      <Box>
        <Box ref={box}>{'sentences' in overlay ? <Message {...overlay} /> : <DialogBox {...overlay} />}</Box>
      </Box>
    );
    stdout.columns = size.width;
    if (this.ink) this.ink.rerender(root);
    else this.ink = render(root, { stdout, ...INK_OPTIONS });
    const rect = centre(measureElement(box.current as DOMElement), size);
    const drawing = { rect, lines: this.output.split('\n').map(parseInkRow) };
    if (this.drawings.size >= MAX_DRAWINGS) this.drawings.clear();
    this.drawings.set(key, drawing);
    return drawing;
  }

  close(): void {
    this.ink?.unmount();
  }
}

import { Writable } from 'node:stream';
import { Box, type DOMElement, type Instance, render, useInput } from 'ink';
import { Fragment, type ReactNode } from 'react';
import type { Rect, Size } from '../paint/painter.ts';
import type { Layout } from '../screen.ts';
import { type Input, inputsOf } from './input.ts';

/** A part that grows keeps this much, and those of a fixed size give way. */
const MIN_GROWING_CELLS = 3;

export interface Scene {
  size: Size;
  layout: Layout;
  overlay: (Size & { id: string }) | null;
}

export interface Placement {
  panes: Map<string, Rect>;
  dividers: Rect[];
}

interface Boxes {
  panes: Map<string, DOMElement>;
  dividers: Set<DOMElement>;
}

function Region({ layout, boxes, across }: { layout: Layout; boxes: Boxes; across: boolean }): ReactNode {
  const least = across ? { minWidth: MIN_GROWING_CELLS } : { minHeight: MIN_GROWING_CELLS };
  const flex =
    layout.size === undefined
      ? { flexBasis: 0, flexGrow: layout.grow ?? 1, ...least }
      : { flexBasis: layout.size, flexShrink: layout.size > 1 ? 1 : 0 };
  if ('pane' in layout)
    return <Box {...flex} ref={(box) => void (box && boxes.panes.set(layout.pane.id, box))} />;
  const isRow = 'row' in layout;
  return (
    <Box {...flex} flexDirection={isRow ? 'row' : 'column'}>
      {(isRow ? layout.row : layout.column).map((part, index) => (
        <Fragment key={index}>
          {isRow && index > 0 && (
            <Box width={1} flexShrink={0} ref={(box) => void (box && boxes.dividers.add(box))} />
          )}
          <Region layout={part} boxes={boxes} across={isRow} />
        </Fragment>
      ))}
    </Box>
  );
}

interface AppProps {
  scene: Scene;
  boxes: Boxes;
  onInput(text: string, key: Parameters<typeof inputsOf>[1]): void;
}

function App({ scene: { size, layout, overlay }, boxes, onInput }: AppProps): ReactNode {
  useInput(onInput);
  // The root has no height, so Ink lays the boxes out but has no cells to fill: that is the painter's work.
  return (
    <Box height={0}>
      <Box position="absolute" {...size} flexDirection="column">
        <Region layout={layout} boxes={boxes} across={false} />
        {overlay && (
          <Box
            position="absolute"
            width={Math.min(overlay.width, size.width)}
            height={Math.min(overlay.height, size.height)}
            marginLeft={Math.max(0, (size.width - overlay.width) >> 1)}
            marginTop={Math.max(0, (size.height - overlay.height) >> 1)}
            ref={(box) => void (box && boxes.panes.set(overlay.id, box))}
          />
        )}
      </Box>
    </Box>
  );
}

function rectOf(box: DOMElement): Rect {
  const { width = 0, height = 0 } = box.yogaNode?.getComputedLayout() ?? {};
  const rect = { x: 0, y: 0, width, height };
  for (let node: DOMElement | undefined = box; node; node = node.parentNode) {
    rect.x += node.yogaNode?.getComputedLeft() ?? 0;
    rect.y += node.yogaNode?.getComputedTop() ?? 0;
  }
  return rect;
}

/** The Ink application: it reads the keyboard, and turns layouts into rectangles. */
export class Stage {
  private ink: Instance | undefined;
  private shape = '';
  private placement: Placement = { panes: new Map(), dividers: [] };
  private readonly onInput: AppProps['onInput'];

  constructor(
    private readonly stdin: NodeJS.ReadStream,
    onInput: (input: Input) => void,
  ) {
    this.onInput = (text, key) => inputsOf(text, key).forEach(onInput);
  }

  /** The same placement for as long as the scene keeps its shape. */
  place(scene: Scene): Placement {
    const shape = JSON.stringify(scene, (key, value) => (key === 'pane' ? value.id : value));
    if (shape === this.shape) return this.placement;
    const boxes: Boxes = { panes: new Map(), dividers: new Set() };
    const app = <App scene={scene} boxes={boxes} onInput={this.onInput} />;
    if (this.ink) this.ink.rerender(app);
    else {
      const sink = Object.assign(new Writable({ write: (_chunk, _encoding, done) => done() }), {
        columns: 1,
      });
      const streams = { stdin: this.stdin, stdout: sink as unknown as NodeJS.WriteStream };
      this.ink = render(app, { ...streams, debug: true, exitOnCtrlC: false, patchConsole: false });
    }
    this.shape = shape;
    return (this.placement = {
      panes: new Map([...boxes.panes].map(([id, box]) => [id, rectOf(box)])),
      dividers: [...boxes.dividers].map(rectOf),
    });
  }

  close(): void {
    this.ink?.unmount();
  }
}

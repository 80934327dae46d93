import { Reader } from '../reader/reader.ts';
import { sourceActor } from '../source.ts';

export default sourceActor((context) => {
  const reader = new Reader(context);
  return (assignment) => reader.onAssignment(assignment);
});

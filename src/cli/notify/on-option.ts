import { InvalidArgumentError, Option } from 'commander';
import { type Kind, KIND_NAMES } from '../../ui/notify/kinds.ts';

function kindOf(word: string): Kind {
  const kind = KIND_NAMES.find((name) => name === word.trim());
  if (!kind) throw new InvalidArgumentError(`Give one or more of ${KIND_NAMES.join(', ')}, with commas.`);
  return kind;
}

export const onOption = (description: string): Option =>
  new Option('--on <kinds>', `${description}: any of ${KIND_NAMES.join(', ')}`).argParser(
    (value, earlier: Kind[] = []) => [...earlier, ...value.split(',').map(kindOf)],
  );

/** Remembers the result for the last arguments, which are compared by identity. */
export function memo<Args extends unknown[], T>(compute: (...args: Args) => T): (...args: Args) => T {
  let last: { args: Args; value: T } | undefined;
  return (...args) => {
    if (!last || args.some((arg, index) => arg !== last?.args[index]))
      last = { value: compute(...args), args };
    return last.value;
  };
}

/** Remembers the result for each object, for as long as the object lives. */
export function memoEach<Key extends object, T>(compute: (key: Key) => T): (key: Key) => T {
  const known = new WeakMap<Key, T>();
  return (key) => known.get(key) ?? (known.set(key, compute(key)).get(key) as T);
}

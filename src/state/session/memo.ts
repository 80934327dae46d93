/** What was last made of each owner. While its inputs stay the same it is the same object, which costs no delta. */
export class Memo<Owner extends object, Value> {
  private readonly made = new WeakMap<Owner, { inputs: unknown[]; value: Value }>();

  of(owner: Owner, inputs: unknown[], make: () => Value): Value {
    const known = this.made.get(owner);
    if (known?.inputs.every((input, index) => input === inputs[index])) return known.value;
    const value = make();
    this.made.set(owner, { inputs, value });
    return value;
  }
}

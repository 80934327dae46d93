/** Makes a function that takes the elements with these tags out of a prompt, as a client adds them to what was typed. */
export function withoutElements(...tags: string[]): (text: string) => string {
  const element = new RegExp(String.raw`<(${tags.join('|')})>.*?(?:</\1>|$)`, 'gs');
  return (text) => text.replace(element, '').trim();
}

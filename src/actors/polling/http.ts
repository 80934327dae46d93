import type { IncomingMessage } from 'node:http';

const MAX_BODY_CHARS = 64 * 1024;
const CAUSES: Record<string, string> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'connection reset',
  ENOTFOUND: 'host not found',
  EAI_AGAIN: 'host not found',
  ENETUNREACH: 'network unreachable',
  EHOSTUNREACH: 'host unreachable',
};

export interface Question {
  method: 'OPTIONS' | 'GET' | 'POST';
  headers?: Record<string, string>;
  body?: string;
}

export type Reply = { status: number; body: string } | { failure: string };

async function textOf(response: IncomingMessage): Promise<string> {
  let text = '';
  for await (const chunk of response.setEncoding('utf8')) {
    text += chunk;
    if (text.length > MAX_BODY_CHARS) return '';
  }
  return text;
}

/**
 * One request on a connection of its own. It follows no redirect, and the body of the answer to OPTIONS is
 * not awaited. The HTTP modules are loaded at first use, and not fetch, which costs a worker several MB more.
 */
export async function ask(
  url: string,
  { method, headers, body }: Question,
  signal: AbortSignal,
): Promise<Reply> {
  const { request } = await (url.startsWith('https:') ? import('node:https') : import('node:http'));
  const options = {
    method,
    headers: { 'user-agent': 'mishkan-watch', ...headers },
    agent: false,
    signal,
    // By default Node gives up on each address of a host after 250 ms, which a distant one can need.
    autoSelectFamilyAttemptTimeout: 1000,
  };
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, options, resolve).on('error', reject).end(body);
    });
    const text = method === 'OPTIONS' ? '' : await textOf(response);
    response.destroy();
    return { status: response.statusCode ?? 0, body: text };
  } catch (error) {
    // Only the code: a message may quote the URL.
    const { code = 'no answer' } = error as NodeJS.ErrnoException;
    return { failure: CAUSES[code] ?? (code.startsWith('HPE_') ? 'the answer is not HTTP' : code) };
  }
}

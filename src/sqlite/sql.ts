export const MAX_VALUE_BYTES = 64 * 2 ** 20;

/** What a query may do with the database that is being read. */
export interface Sql {
  all<R = Record<string, unknown>>(sql: string, ...parameters: (string | number)[]): R[];
}

/** All that a product asks of its databases. They run in the driver's process, so large rows go no further. */
export type Queries = Record<string, (sql: Sql, argument: never) => unknown>;

/** Select text as bytes, since libsql aborts on any that is not UTF-8. A value past the limit is null. */
export const bytes = (column: string): string =>
  `iif(octet_length(${column}) <= ${MAX_VALUE_BYTES}, CAST(${column} AS BLOB), NULL)`;

export const textOf = (value: unknown): string | null =>
  value ? new TextDecoder().decode(value as ArrayBuffer) : null;

export const hasTable = (sql: Sql, name: string): boolean =>
  sql.all(`SELECT 1 FROM db.sqlite_master WHERE type = 'table' AND name = ?`, name).length > 0;

/** Something that the user can mend. It is printed as one message, with no stack trace. */
export class UserError extends Error {
  constructor(
    message: string,
    /** 1 for a failure, 2 for a wrong call. */
    readonly exitCode: 1 | 2 = 1,
  ) {
    super(message);
  }
}

/** The daemon runs other code than this process, as after an upgrade. Waiting does not mend that. */
export class OtherBuildError extends UserError {}

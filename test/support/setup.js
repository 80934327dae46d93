import { afterAll } from 'vitest';
import { isOutsideSetting, Scratch } from './scratch.js';

// Code that runs inside the test process, and whatever it starts, can never find the real home.
const scratch = new Scratch();
for (const name of Object.keys(process.env).filter(isOutsideSetting)) delete process.env[name];
Object.assign(process.env, scratch.env);
afterAll(() => scratch.remove());

// Preloaded into a command, to move its clock by SHIFT_CLOCK_MS.
const now = Date.now;
Date.now = () => now() + Number(process.env.SHIFT_CLOCK_MS);

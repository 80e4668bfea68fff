// Numbers and times as people read them.

/**
 * Groups digits as text, so that an offset beyond 2^53 keeps every one.
 * @param {Amount | number} value
 */
export function figure(value) {
  return String(value)
    .replace(/(?<![.\d])\d{4,}/g, (digits) => digits.replace(/\B(?=(\d{3})+$)/g, ","))
    .replace(">=", "≥\u00a0")
    .replace("<=", "≤\u00a0")
    .replace("..", " to ");
}

/**
 * Near enough to draw, and never to print. NaN if unknown.
 * @param {Amount} amount
 */
export function magnitude(amount) {
  return Number(amount.replace(">=", ""));
}

/** @param {Amount} amount */
export function isLowerBound(amount) {
  return amount.startsWith(">=");
}

/**
 * @param {Amount | number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${figure(count)} ${noun}${String(count) === "1" ? "" : "s"}`;
}

/** @param {number} milliseconds */
export function span(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/**
 * @param {number} time
 * @param {"short" | "medium" | "long"} timeStyle
 */
export function clock(time, timeStyle = "medium") {
  return new Date(time).toLocaleTimeString("en-GB", { timeStyle });
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

// Numbers and times as people read them, in the viewer's language and time zone.

const HOUR_MS = 3_600_000;

const formatter = (options) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (time) => format.format(new Date(time));
};

export const clock = formatter({ hour: "numeric", minute: "2-digit", second: "2-digit" });
export const hourAndMinute = formatter({ hour: "numeric", minute: "2-digit" });
export const hour = formatter({ hour: "numeric" });
export const shortDate = formatter({ day: "numeric", month: "short" });
export const moment = formatter({ day: "numeric", month: "short", hour: "numeric", minute: "2-digit" });
const dateThisYear = formatter({ weekday: "long", day: "numeric", month: "long" });
const dateWithYear = formatter({ day: "numeric", month: "long", year: "numeric" });

/**
 * Local midnight at the start of the day, shifted by `days` calendar days, which are not all 24 hours long.
 * @param {Date | number | string} time
 */
export function midnight(time = Date.now(), days = 0) {
  const date = new Date(time);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + days);
}

/** The start of each hour from one local midnight, and the end of the last. */
export function hoursOf(start, days = 1) {
  const hours = Math.ceil((+midnight(start, days) - +start) / HOUR_MS);
  return Array.from({ length: hours + 1 }, (_, index) => new Date(+start + index * HOUR_MS));
}

/** The local date, as a date field takes it. */
export const isoDate = (time) => new Date(+new Date(time) - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);

export function day(time) {
  const start = midnight(time);
  if (+start === +midnight()) return "Today";
  if (+start === +midnight(Date.now(), -1)) return "Yesterday";
  return start.getFullYear() === new Date().getFullYear() ? dateThisYear(time) : dateWithYear(time);
}

export function ago(time) {
  const minutes = Math.floor((Date.now() - +new Date(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h ago` : moment(time);
}

export function duration(seconds) {
  if (seconds < 10) return `${+seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min${whole % 60 ? ` ${whole % 60} s` : ""}`;
  return whole < 172_800 ? `${Math.round(whole / 3600)} h` : `${Math.round(whole / 86_400)} days`;
}

export const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1).replace(/\.$/, "")}.`;
export const playbackTime = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
export const percent = (fraction) => `${+(fraction * 100).toPrecision(2)}%`;
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

export function bytes(number) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(number, 1)) / 3));
  return `${+(number / 1000 ** power).toPrecision(3)} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

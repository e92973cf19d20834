import { svg } from "./dom.js";

const PATHS = {
  camera: "M5 6h9a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V8a2 2 0 0 1 2-2zM16 11l5-3v8l-5-3",
  events: "M4 5h7v6H4zM14 5h6v6h-6zM4 14h7v6H4zM14 14h6v6h-6z",
  activity: "M5 20v-6M10 20V5M15 20V10M20 20v-4",
  settings: "M4 7h8M18 7h2M4 17h2M12 17h8M15 4.5a2.5 2.5 0 1 0 .01 0M9 14.5a2.5 2.5 0 1 0 .01 0",
  health: "M3 12h4l3-7 4 14 3-7h4",
  back: "M19 12H5M11 6l-6 6 6 6",
  left: "M14.5 6l-6 6 6 6",
  right: "M9.5 6l6 6-6 6",
  play: "M8 5.5v13l11-6.5z",
  pause: "M8.5 6v12M15.5 6v12",
  star: "M12 3.8l2.5 5.3 5.8.8-4.2 4 1 5.8-5.1-2.8-5.1 2.8 1-5.8-4.2-4 5.8-.8z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  cross: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  plus: "M12 5v14M5 12h14",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  bin: "M4.5 7h15M9.5 7V4h5v3M6.5 7l1 13h9l1-13",
  alert: "M12 4l9 16H3zM12 10.5v4M12 17.3v.1",
  info: "M12 3a9 9 0 1 0 .01 0M12 11v5.5M12 7.7v.1",
  light: "M12 8a4 4 0 1 0 .01 0M12 3v1.5M12 19.5V21M3 12h1.5M19.5 12H21M5.6 5.6l1 1M17.4 17.4l1 1M5.6 18.4l1-1M17.4 6.6l1-1",
  shield: "M12 3.5l7.5 2.5v5.5c0 4.5-3 7.5-7.5 9-4.5-1.5-7.5-4.5-7.5-9V6z",
  again: "M19.5 12a7.5 7.5 0 1 1-2.5-5.6M18 3v4h-4",
  spark: "M11 4l1.9 5.6L18.5 11.5l-5.6 1.9L11 19l-1.9-5.6-5.6-1.9 5.6-1.9zM19 3v3M17.5 4.5h3",
};

export const icon = (name) =>
  svg("svg", { class: `icon icon-${name}`, viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] }));

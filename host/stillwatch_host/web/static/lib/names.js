// Names for zones and lines. A name is part of an MQTT topic, so it is ASCII; the title keeps what was typed.

const MAX_LENGTH = 40;

// Letters that Unicode normalisation does not reduce to ASCII: Latin, Cyrillic and Greek.
const ROMANISED = Object.fromEntries(`ßss æae œoe øo åa đd ðd þth łl ıi
  аa бb вv гg ґg дd еe єye жzh зz иi іi јj кk лl љlj мm нn њnj оo пp рr сs тt ћc ђdj уu фf хkh цts чch џdz шsh щshch ъ ыy ь эe юyu яya
  αa βv γg δd εe ζz ηi θth ιi κk λl μm νn ξx οo πp ρr σs ςs τt υy φf χch ψps ωo`.split(/\s+/).map((pair) => [pair[0], pair.slice(1)]));

/** "Allée Nord" gives "allee-nord", and "Двор" gives "dvor". Scripts without a table here give "". */
export function slugify(typed) {
  const letters = typed.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/./gu, (letter) => ROMANISED[letter] ?? letter);
  return letters.replace(/[^a-z0-9_]+/g, "-").replace(/^[-_]+/, "").slice(0, MAX_LENGTH).replace(/-+$/, "");
}

/** The wanted name, or else the same with the lowest number at its end that none of the shapes has. */
export function freeName(wanted, shapes) {
  const stem = wanted.replace(/-\d+$/, "").slice(0, MAX_LENGTH - 4);
  let name = wanted;
  for (let number = 2; shapes.some((shape) => shape.name === name); number++) name = `${stem}-${number}`;
  return name;
}

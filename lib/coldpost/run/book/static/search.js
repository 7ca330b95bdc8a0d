// Search over passages. A result holds every word asked for, shows them, and links to the passage itself.

const AT_ONCE = 30; // results
const GREEK = {
  α: "alpha", β: "beta", ζ: "zeta", θ: "theta", λ: "lambda", μ: "mu", ρ: "rho", σ: "sigma", τ: "tau", φ: "phi",
  χ: "chi", ψ: "psi", "★": "star",
};

const ABBREVIATIONS = { eq: "equation", eqn: "equation", fig: "figure" };
const FILLERS = /^(a|an|the|of|to|is|are|do|does|i|my|how|what|claim)$/i; // a passage need not hold these
const RANK = { heading: 4, notation: 3, phrase: 2, opening: 1, section: 1, thead: -4, pre: -10 };

/** One spelling for ψ₁, psi1 and TeX's \psi_1, for Clarté and clarte, and for "leave-one-out" without its hyphens. */
function simplified(text) {
  return text.normalize("NFKD").toLowerCase()
    .replace(/\\text|[\\{}_^\p{M}]/gu, "")
    .replace(/[α-ω★]/g, letter => GREEK[letter] ?? letter)
    .replace(/\b1e-0*(?=\d)/g, "10-") // as 10⁻⁷ has become by now
    .replace(/[-–−\s]+/g, " ");
}

/** A query's words and "quoted phrases", as the book would write them: "T*" and "T star" are T★. */
function allTerms(query) {
  const written = query
    .replace(/(?<=\p{L})(\^?\*|[ _]star\b)/giu, "★")
    .replace(/\b(eqn?|fig)(\.\s*|\s+)(?=\(?\w)/gi, (_, short) => `${ABBREVIATIONS[short.toLowerCase()]} `);
  const found = [...written.matchAll(/["“]([^"”]+)["”]|[^\s"“”]+/g)].map(match => match[1] ?? match[0]);
  return found.map(term => term.replace(/[?,]$/, "")).filter(term => simplified(term).trim());
}

/** The terms that a passage must hold. */
function terms(query) {
  const all = allTerms(query);
  const telling = all.filter(term => !FILLERS.test(term));
  return telling.length ? telling : all;
}

function escaped(text) {
  return text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
}

/** Matches a term at the start of a word. If it ends in a digit, no other may follow: M2 is not M23. */
function pattern(term) {
  return `(?<![\\p{L}\\d])${escaped(term).replace(/[-–\s]+/g, "[-–\\s]+")}${/\d$/.test(term) ? "(?!\\d)" : ""}`;
}

/** Mark the terms in an element's text. TeX is left whole, for MathJax. */
function highlight(root, wanted) {
  if (!wanted.length) return;
  const any = new RegExp(`(${wanted.map(pattern).join("|")})`, "iu");
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  for (const node of nodes) {
    if (!any.test(node.data) || node.parentElement.closest(".math, script, style, svg")) continue;
    node.replaceWith(...node.data.split(any).map((text, place) => (place % 2 ? element("mark", text) : text)));
  }
}

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

/** The passages that hold every term, in the order of RANK. */
function search(query) {
  const tests = terms(query).map(term => new RegExp(pattern(simplified(term)), "u"));
  const phrase = simplified(allTerms(query).join(" ")).replace(/[()]/g, "");
  const found = [];
  for (const [address, { title, passages }] of Object.entries(PAGES)) {
    for (const passage of passages) {
      const text = simplified(passage.text);
      if (!tests.every(test => test.test(text))) continue;
      const merits = {
        heading: /^h\d/.test(passage.kind),
        notation: address === "manual-notation.html" && passage.kind === "tr" && tests[0].test(text.split("·")[0]),
        phrase: text.replace(/[()]/g, "").includes(phrase),
        opening: text.startsWith(phrase),
        section: tests.every(test => test.test(simplified(passage.section))),
        [passage.kind]: true,
      };
      const score = Object.keys(RANK).reduce((sum, merit) => sum + (merits[merit] ? RANK[merit] : 0), 0);
      found.push({ ...passage, address, title, score, tests });
    }
  }
  return found.sort((one, other) => other.score - one.score);
}

/** A passage with its formulas marked for MathJax or, if it is code, its matching lines. */
function excerpt({ kind, text, tests }) {
  if (kind === "pre") {
    const lines = text.split("\n").filter(line => tests.some(test => test.test(simplified(line))));
    return element("pre", lines.slice(0, 4).join("\n") || text);
  }
  const shown = element("p", "");
  const pieces = text.split(/(\\\(.*?\\\)|\\\[.*?\\\])/s);
  shown.append(...pieces.map((piece, place) => (place % 2 ? element("span", piece, { className: "math" }) : piece)));
  return shown;
}

function showResults(query) {
  const wanted = terms(query);
  const waiting = wanted.length ? search(query) : [];
  const list = document.querySelector("ul.search");
  const more = document.querySelector("#more");
  document.querySelector("input[name=q]").value = query;
  document.querySelector("#count").textContent = wanted.length
    ? `${waiting.length || "No"} ${waiting.length > 1 ? "passages hold" : "passage holds"} “${query}”.`
    : "Type some words in the box above. Put a phrase in quotation marks.";

  function showSome(count) {
    const items = waiting.splice(0, count).map(result => {
      const { address, id, title, section } = result;
      const href = `${address}?highlight=${encodeURIComponent(query)}#${id}`;
      const item = element("li", "");
      item.append(element("a", title.endsWith(section) ? title : `${title} › ${section}`, { href }), excerpt(result));
      highlight(item.lastChild, wanted);
      return item;
    });
    list.append(...items);
    remember({ results: list.children.length });
    more.hidden = !waiting.length;
    return items;
  }

  showSome(history.state?.results || AT_ONCE);
  more.addEventListener("click", async () => {
    await MathJax.typesetPromise(showSome(AT_ONCE).flatMap(item => [...item.querySelectorAll(".math")]));
    prepare(document.body);
    fit(document.body);
  });
}

"use strict";
// Draws one page of stimuli at a time. Each stimulus's data is parsed only when it is shown.
const PER_PAGE = 6, WIDTH = 704, HEAT_CELLS = 96;
const byId = (id) => document.getElementById(id);
const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
const shared = JSON.parse(byId("shared").textContent);
const heatColors = bytes(shared.heat);
let page = 0;

function add(parent, tag, text) {
  const element = parent.appendChild(document.createElement(tag));
  if (text !== undefined) element.textContent = text;
  return element;
}

// A canvas in the stimulus's pixels. `unit` is one pixel of the page.
function backdrop(parent, entry, image, label) {
  const [width, height] = entry.size, canvas = add(parent, "canvas");
  const zoom = WIDTH / Math.max(width, height / 1.3);
  canvas.width = Math.max(width * zoom, 1);
  canvas.height = Math.max(height * zoom, 1);
  canvas.style.width = `${canvas.width / 2}px`;
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", label);
  const pen = canvas.getContext("2d");
  pen.scale(zoom, zoom);
  pen.fillStyle = "#595959";
  pen.fillRect(0, 0, width, height);
  if (image) pen.drawImage(image, 0, 0, width, height);
  return { pen, unit: 2 / zoom };
}

function drawHeat({ pen }, entry, points) {
  const bump = (cell, side) => Float32Array.from({ length: HEAT_CELLS }, (_, i) =>
    Math.exp(-0.5 * (((i + 0.5) / HEAT_CELLS - (cell + 0.5) / 256) * side / entry.sigma) ** 2));
  const density = new Float32Array(HEAT_CELLS ** 2);
  for (let p = 0; p < points.length; p += 2) {
    const across = bump(points[p], entry.size[0]), down = bump(points[p + 1], entry.size[1]);
    for (let y = 0; y < HEAT_CELLS; y++)
      for (let x = 0; x < HEAT_CELLS && down[y] > 1e-3; x++)
        density[y * HEAT_CELLS + x] += down[y] * across[x];
  }
  const peak = Math.max(1e-9, ...density), pixels = new ImageData(HEAT_CELLS, HEAT_CELLS);
  density.forEach((value, i) => {
    const color = 4 * Math.round(255 * value / peak);
    pixels.data.set(heatColors.subarray(color, color + 4), 4 * i);
  });
  const layer = Object.assign(document.createElement("canvas"), { width: HEAT_CELLS, height: HEAT_CELLS });
  layer.getContext("2d").putImageData(pixels, 0, 0);
  pen.imageSmoothingQuality = "high";
  pen.drawImage(layer, 0, 0, ...entry.size);
}

function outline({ pen, unit }, color, width, trace) {
  pen.beginPath();
  trace();
  for (const [style, extra] of [["#000", 1.3], [color, 0]]) {
    Object.assign(pen, { strokeStyle: style, lineWidth: (width + extra) * unit, lineJoin: "round" });
    pen.stroke();
  }
}

function label({ pen, unit }, text, color, x, y) {
  pen.save();
  pen.translate(x, y);
  pen.scale(unit, unit);
  Object.assign(pen, { font: "600 10px sans-serif", textAlign: "center", textBaseline: "middle" });
  const half = Math.max(6.5, pen.measureText(text).width / 2 + 3);
  pen.beginPath();
  pen.roundRect(-half, -6.5, 2 * half, 13, 6.5);
  pen.fillStyle = color;
  pen.fill();
  pen.fillStyle = "#000";
  pen.fillText(text, 0, 0.5);
  pen.restore();
}

function drawArrow(view, [x0, y0], [x1, y1], probability) {
  const { pen, unit } = view;
  const bendX = (x0 + x1) / 2 - (y1 - y0) / 5, bendY = (y0 + y1) / 2 + (x1 - x0) / 5;
  const angle = Math.atan2(y1 - bendY, x1 - bendX);
  const back = (length, turn, x, y) =>
    [x - length * unit * Math.cos(angle + turn), y - length * unit * Math.sin(angle + turn)];
  const tip = back(8, 0, x1, y1);
  outline(view, "#fff", 0.5 + 2.5 * probability, () => {
    pen.moveTo(x0, y0);
    pen.quadraticCurveTo(bendX, bendY, ...tip);
    pen.moveTo(...back(6, 0.5, ...tip));
    pen.lineTo(...tip);
    pen.lineTo(...back(6, -0.5, ...tip));
  });
}

function drawAois(view, panel) {
  const color = (aoi) => shared.colors[aoi % shared.colors.length];
  panel.aois.forEach(([x, y, major, minor, degrees], aoi) => outline(view, color(aoi), 1.5, () =>
    view.pen.ellipse(x, y, major, minor, degrees * Math.PI / 180, 0, 2 * Math.PI)));
  for (const [from, to, probability] of panel.arrows)
    drawArrow(view, panel.aois[from], panel.aois[to], probability);
  panel.aois.forEach(([x, y], aoi) => label(view, aoi, color(aoi), x, y));
}

function drawRegions(view, regions) {
  for (const [name, vertices] of regions) {
    outline(view, "#fff", 1, () => {
      vertices.forEach((vertex) => view.pen.lineTo(...vertex));
      view.pen.closePath();
    });
    const mean = (axis) => vertices.reduce((sum, vertex) => sum + vertex[axis], 0) / vertices.length;
    label(view, name, "#fff", mean(0), Math.min(...vertices.map((vertex) => vertex[1])));
  }
}

async function drawStimulus(number, section) {
  const entry = JSON.parse(byId(`stimulus-${number}`).textContent);
  add(section, "h3", shared.names[number]);
  const panels = add(section, "div");
  panels.className = entry.panels.length > 1 ? "panels" : "panels single";
  const image = entry.image && await createImageBitmap(new Blob([bytes(entry.image)]));
  if (!entry.panels.length) add(panels, "p", "No fixation is on this image.");
  for (const panel of entry.panels) {
    const figure = add(panels, "figure"), points = bytes(panel.points);
    const counts = `observers ${panel.observers}, fixations ${points.length / 2}, AOIs ${panel.aois.length}`;
    add(figure, "figcaption", panel.title ? `${panel.title}: ${counts}` : counts);
    const heat = backdrop(figure, entry, image, "Heat map");
    drawHeat(heat, entry, points);
    drawRegions(heat, panel.regions);
    drawAois(backdrop(figure, entry, image, "Areas of interest"), panel);
  }
}

function show(wanted) {
  const query = byId("search").value.toLowerCase();
  const found = [...shared.names.keys()].filter((i) => shared.names[i].toLowerCase().includes(query));
  const last = Math.max(Math.ceil(found.length / PER_PAGE) - 1, 0);
  page = Math.min(Math.max(wanted, 0), last);
  const shown = found.slice(page * PER_PAGE, (page + 1) * PER_PAGE);
  byId("position").textContent = found.length
    ? `${page * PER_PAGE + 1}–${page * PER_PAGE + shown.length} of ${found.length}` : "No image matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = page === last;
  byId("stimuli").replaceChildren();
  for (const number of shown) drawStimulus(number, add(byId("stimuli"), "section"));
}

byId("search").addEventListener("input", () => show(0));
byId("previous").addEventListener("click", () => show(page - 1));
byId("next").addEventListener("click", () => show(page + 1));
show(0);

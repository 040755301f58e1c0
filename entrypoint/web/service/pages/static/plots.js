// Draw each Plot of plots.py with Chart.js, which is loaded only by a page that has a plot.
const charts = new Map();
let library;

function load() {
  const script = Object.assign(document.createElement("script"), { src: "/chart.js" });
  return new Promise((onload, onerror) => document.head.append(Object.assign(script, { onload, onerror })));
}

// The colour that a class has in the current theme.
function colour(className) {
  const probe = document.body.appendChild(Object.assign(document.createElement("i"), { className }));
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function label(place, step) {
  if (!step) return `Task ${place}`;
  if (step < 86400) return new Date(place * 1000).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit" });
  // From noon, since a change to or from summer time moves the steps by an hour.
  return new Date((place + 43200) * 1000).toLocaleDateString([], { month: "short", day: "numeric" });
}

function settings({ places, used, requested, step }) {
  const [text, rule] = [colour("muted"), colour("rule")];
  const asBars = places.length < 4; // where a line would be too short to see
  const bars = used.map((series) => ({ label: series.label, data: series.values, backgroundColor: colour(series.colour), stack: "used" }));
  const line = {
    label: "Requested", data: requested, stack: "requested", order: -1, borderColor: text, borderWidth: 1.5, backgroundColor: "transparent",
    ...(asBars ? { order: 1 } : { type: "line", stepped: "middle", borderDash: [5, 4], pointRadius: 0 }),
  };
  const number = (value) => value.toLocaleString([], { maximumSignificantDigits: 3 });
  return {
    data: { labels: places.map((place) => label(place, step)), datasets: requested.some(Boolean) ? [...bars, line] : bars },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      datasets: { bar: { maxBarThickness: 96, categoryPercentage: asBars ? 0.4 : 0.9 } },
      scales: {
        x: { stacked: true, grid: { display: false, borderColor: rule }, ticks: { color: text, maxRotation: 0, autoSkipPadding: 24 } },
        y: { stacked: true, beginAtZero: true, grace: "5%", grid: { color: rule, drawBorder: false }, ticks: { color: text, maxTicksLimit: 6, callback: number } },
      },
      plugins: {
        legend: { position: "bottom", onClick: null, labels: { color: text, boxWidth: 12, boxHeight: 12 } },
        tooltip: { filter: (item) => item.raw, callbacks: { label: (item) => `${item.dataset.label}: ${number(item.raw)}` } },
      },
    },
  };
}

export async function drawPlots() {
  for (const [box, { chart }] of charts) if (!box.isConnected && charts.delete(box)) chart.destroy();
  if (!document.querySelector("[data-plot]")) return;
  try {
    await (library ??= load());
  } catch {
    library = undefined; // the next refresh tries again
    return;
  }
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const box of document.querySelectorAll("[data-plot]")) {
    const drawn = box.dataset.plot + document.documentElement.dataset.theme;
    let { chart, drawn: before } = charts.get(box) ?? {};
    if (drawn === before) continue;
    const wanted = settings(JSON.parse(box.dataset.plot));
    if (chart) Object.assign(chart, wanted).update();
    else chart = new Chart(box.appendChild(document.createElement("canvas")), { type: "bar", ...wanted });
    charts.set(box, { chart, drawn });
  }
}

addEventListener("themechange", drawPlots);

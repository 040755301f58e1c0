// Light or dark. This runs before the page is drawn, so that the other theme never flashes.
{
  const KEY = "condorbox.theme";
  const system = matchMedia("(prefers-color-scheme: dark)");
  const usual = () => (system.matches ? "dark" : "light");
  const current = () => localStorage.getItem(KEY) ?? usual();

  const apply = () => {
    document.documentElement.dataset.theme = current();
    document.getElementById("theme")?.setAttribute("aria-pressed", current() === "dark");
    dispatchEvent(new Event("themechange"));
  };

  addEventListener("click", (event) => {
    if (!event.target.closest("#theme")) return;
    const other = current() === "dark" ? "light" : "dark";
    // Going back to the system's theme follows the system again.
    if (other === usual()) localStorage.removeItem(KEY);
    else localStorage.setItem(KEY, other);
    apply();
  });
  system.addEventListener("change", apply);
  addEventListener("DOMContentLoaded", apply);
  apply();
}

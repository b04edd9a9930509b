// What is kept between visits, as objects of texts: for all tabs of this browser, and for this tab alone.

/** Storage may be switched off. What is kept then lasts until the page is left. */
function usable(name) {
  try {
    window[name].setItem("skat.", "");
    return window[name];
  } catch {
    return {};
  }
}

export const inBrowser = usable("localStorage");
export const inTab = usable("sessionStorage");

// Passes on what follows the # of the address, which no server is sent: a link's secret, or the view to come back to.

function passOn() {
  const rest = location.hash.slice(1);
  const link = document.getElementById("link");
  const provider = document.getElementById("provider");
  if (link) link.value = rest;
  if (provider) provider.search = new URLSearchParams({ to: rest });
}

addEventListener("hashchange", passOn);
passOn();

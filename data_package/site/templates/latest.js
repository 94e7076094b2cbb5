// Pass a row's address on to the page of the newest version that it names, if there is one.
const wanted = new URLSearchParams(location.hash.slice(1)), page = wanted.get("page");
const { version, pages } = JSON.parse(document.getElementById("data").textContent);
wanted.delete("page");
location.replace(pages.includes(page) ? `${version}/${page}#${wanted}` : `${version}/index.html${page ? "" : location.hash}`);

"""Small applications made with real frameworks, which are read from $NODE_MODULES or .venv/node_modules."""

import json
import os
import subprocess
from pathlib import Path

from tests.support.site import Reply, page, text

PACKAGES = "docsify@5.1.0 react@19.3.1 react-dom@19.3.1 react-router-dom@7.18.8 esbuild@0.28.2"
SCRIPT = "text/javascript"

_NOTICE_BOARD = """
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { ROUTER as Router, Link, Route, Routes, useParams } from "react-router-dom";

function useData(path) {
  const [data, setData] = useState(null);
  useEffect(() => {
    setData(null);
    fetch(path).then((reply) => reply.json()).then(setData);
  }, [path]);
  return data;
}

function Board() {
  const ids = useData("/api/notices");
  if (!ids) return <p>Đang tải...</p>;
  return <main><h1>Bảng tin</h1>{ids.map((id) => <p key={id}><Link to={`/notices/${id}`}>Tin {id}</Link></p>)}</main>;
}

function Notice() {
  const notice = useData(`/api/notices/${useParams().id}`);
  if (!notice) return <p>Đang tải...</p>;
  return <article><title>{notice.title}</title><h1>{notice.title}</h1><p>{notice.text}</p></article>;
}

createRoot(document.getElementById("root")).render(
  <Router>
    <nav><Link to="/">Trang chủ</Link> <Link to="/about">Giới thiệu</Link></nav>
    <Routes>
      <Route path="/" element={<Board />} />
      <Route path="/about" element={<p>Trường thành lập năm 1957.</p>} />
      <Route path="/notices/:id" element={<Notice />} />
    </Routes>
  </Router>,
);
"""


def node_modules():
    folder = Path(os.environ.get("NODE_MODULES") or Path(__file__).parents[2] / ".venv/node_modules")
    assert (folder / "docsify").exists(), f"run `npm install --prefix .venv {PACKAGES}`, or set NODE_MODULES"
    return folder


def shell(script, body='<div id="app"></div>', title="Application"):
    """A page whose script has `show(html)`."""
    show = 'const show = (html) => { document.getElementById("app").innerHTML = html; };'
    return page(f'{body}<script type="module">{show}{script}</script>', title)


def data(value):
    return text(json.dumps(value), "application/json")


def docsify_site(chapters):
    """`chapters` maps a name to its Markdown. Only the sidebar, which is data too, leads to them."""
    sidebar = "\n".join(f"- [{name}]({name}.md)" for name in chapters)
    scripts = '<script>window.$docsify = {loadSidebar: true, subMaxLevel: 2}</script><script src="docsify.js"></script>'
    files = {"README": "# Handbook\n\nStart here.", "_sidebar": sidebar, **chapters}
    return {
        "/": page(f'<div id="app"></div>{scripts}', "Handbook"),
        "/docsify.js": Reply((node_modules() / "docsify/dist/docsify.min.js").read_bytes(), type=SCRIPT),
        **{f"/{name}.md": text(markdown, "text/markdown; charset=utf-8") for name, markdown in files.items()},
    }


def react_site(notices, router="BrowserRouter"):
    """`notices` maps an id to a title and a text, and may be changed later. Every other address gives the shell."""
    command = [node_modules() / ".bin/esbuild", "--bundle", "--minify", "--loader=jsx", "--jsx=automatic"]
    source, environment = _NOTICE_BOARD.replace("ROUTER", router), os.environ | {"NODE_PATH": str(node_modules())}
    bundle = subprocess.run(command, input=source.encode(), env=environment, check=True, capture_output=True).stdout
    body = '<noscript>You need to enable JavaScript.</noscript><div id="root"></div><script src="/app.js"></script>'

    def answer(asked):
        if asked.path.startswith("/api/notices/"):
            return data(dict(zip(("title", "text"), notices[asked.path.rpartition("/")[2]], strict=True)))
        if asked.headers["If-None-Match"] == '"shell"':
            return Reply(status=304)
        return Reply(page(body, "React App"), headers={"ETag": '"shell"'})

    return {"/app.js": Reply(bundle, type=SCRIPT), "/api/notices": lambda _: data(list(notices)), "*": answer}

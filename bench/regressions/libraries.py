"""The libraries of the corpus: where each comes from, and how it is built and run."""

from regressions.checkouts import DOTNET, Library

CSHARP_BUILD = """
framework=$(ls -d "$DOTNET"/shared/Microsoft.NETCore.App/* | tail -1)
"$DOTNET/dotnet" "$DOTNET"/sdk/*/Roslyn/bincore/csc.dll -nologo -o+ -out:app.dll -recurse:'*.cs' \
    -r:"$framework/System.Private.CoreLib.dll" -r:"$framework/System.Runtime.dll"
printf '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "%s"}}}' \
    "${framework##*/}" > app.runtimeconfig.json
"""

CJSON = Library(
    "cjson",
    "C",
    "source:cjson",
    "cp $FROM/cJSON.[ch] .",
    "use_cjson.c",
    "gcc -O2 -g *.c -o app -lm",
    "{}/app",
    "json",
)
PICOJSON = Library(
    "picojson",
    "C++",
    "picojson-dev",
    "cp $FROM/usr/include/picojson.h .",
    "use_picojson.cc",
    "g++ -O2 -g *.cc -o app",
    "{}/app",
    "json",
)
GOLDMARK = Library(
    "goldmark",
    "Go",
    "golang-github-yuin-goldmark-dev",
    "cp -r $FROM/usr/share/gocode/src .",
    "use_goldmark.go",
    "GOPATH=$PWD /usr/bin/go build -o app use_goldmark.go",
    "{}/app",
    "md",
)
RUST_JSON = Library(
    "rust-json",
    "Rust",
    "librust-json-dev",
    "cp -r $FROM/usr/share/cargo/registry/json-*/src .",
    "use_json.rs",
    "/usr/bin/rustc -O -g --edition 2018 --cap-lints allow --crate-type lib --crate-name json src/lib.rs\n"
    "/usr/bin/rustc -O -g --edition 2018 --extern json=libjson.rlib use_json.rs -o app",
    "{}/app",
    "json",
)
OCAML_CSV = Library(
    "ocaml-csv",
    "OCaml",
    "libcsv-ocaml-dev",
    "cp $FROM/usr/lib/ocaml/csv/csv_utils.ml $FROM/usr/lib/ocaml/csv/csv_row.ml .\n"
    "grep -v '^# *[0-9]' $FROM/usr/lib/ocaml/csv/csv.ml > csv.ml",
    "use_csv.ml",
    "/usr/bin/ocamlopt -g -w -a csv_utils.ml csv_row.ml csv.ml use_csv.ml -o app",
    "{}/app",
    "csv",
)
JSOUP = Library(
    "jsoup",
    "Java",
    "source:jsoup",
    # Its annotations come from a library that nothing else needs.
    "cp -r $FROM/src/main/java/org .; find org -name package-info.java -delete\n"
    "rm org/jsoup/internal/*Nonnull*ByDefault.java\n"
    "find org -name '*.java' | xargs sed -Ei "
    "'/^import (javax.annotation|.*ByDefault)/d; s/@(Nullable|Nonnull|WillClose|[A-Za-z]*ByDefault)\\b//g'",
    "UseJsoup.java",
    "/usr/bin/javac -nowarn -encoding UTF-8 -d classes UseJsoup.java; /usr/bin/jar cf app.jar -C classes .",
    "/usr/bin/java -cp {}/app.jar UseJsoup",
    "xml",
)
MARKED = Library(
    "marked",
    "JavaScript",
    "node-marked",
    "cp $FROM/usr/share/nodejs/marked/lib/marked.cjs .",
    "use_marked.cjs",
    "",
    "node {}/use_marked.cjs",
    "md",
)
MARKDOWN = Library(
    "markdown",
    "Python",
    "python3-markdown",
    "cp -r $FROM/usr/lib/python3/dist-packages/markdown .",
    "use_markdown.py",
    "/usr/bin/python3 -m compileall -q .",
    "/usr/bin/python3 {}/use_markdown.py",
    "md",
)
KRAMDOWN = Library(
    "kramdown",
    "Ruby",
    "ruby-kramdown",
    "cp -r $FROM/usr/share/rubygems-integration/all/gems/kramdown-*/lib .",
    "use_kramdown.rb",
    "",
    "/usr/bin/ruby -I {}/lib {}/use_kramdown.rb",
    "md",
)
LZMA = Library(
    "lzma",
    "C#",
    "source:lzma",
    "for part in ICoder.cs Common/CRC.cs Compress/LZ Compress/LZMA Compress/RangeCoder; do\n"
    "cp -r $FROM/CS/7zip/$part .; done",
    "UseLzma.cs",
    CSHARP_BUILD,
    f"{DOTNET}/dotnet {{}}/app.dll",
    "json",
)
STB = Library(
    "stb",
    "C",
    "libstb-dev",
    "cp $FROM/usr/include/stb/stb_image_write.h .",
    "use_stb.c",
    "gcc -O2 -g *.c -o app -lm",
    "{}/app",
    "json",
)
SIMPLEINI = Library(
    "simpleini",
    "C++",
    "libsimpleini-dev",
    "cp $FROM/usr/include/SimpleIni.h .",
    "use_simpleini.cc",
    "g++ -O2 -g -DSI_NO_CONVERSION -DSI_IMPLEMENTATION *.cc -o app",
    "{}/app",
    "csv",
)
GO_YAML = Library(
    "go-yaml",
    "Go",
    "golang-gopkg-yaml.v2-dev",
    "cp -r $FROM/usr/share/gocode/src .",
    "use_yaml.go",
    "GOPATH=$PWD /usr/bin/go build -o app use_yaml.go",
    "{}/app",
    "json",
)
OCAML_RE = Library(
    "ocaml-re",
    "OCaml",
    "libre-ocaml-dev",
    "for part in fmt pmark category cset automata color_map group core perl; do\n"
    "cp $FROM/usr/lib/ocaml/re/$part.ml* .; done",
    "use_re.ml",
    "/usr/bin/ocamlopt -g -w -a $(/usr/bin/ocamldep -sort *.mli *.ml) -o app",
    "{}/app",
    "csv",
)
COMMONS_CSV = Library(
    "commons-csv",
    "Java",
    "source:libcommons-csv-java",
    "cp -r $FROM/src/main/java/org .",
    "UseCsv.java",
    "/usr/bin/javac -nowarn -d classes UseCsv.java",
    "/usr/bin/java -cp {}/classes UseCsv",
    "csv",
)
JS_YAML = Library(
    "js-yaml",
    "JavaScript",
    "node-js-yaml",
    "mkdir node_modules; cp -r $FROM/usr/share/nodejs/js-yaml node_modules",
    "use_yaml.cjs",
    "",
    "node {}/use_yaml.cjs",
    "json",
)
SQLPARSE = Library(
    "sqlparse",
    "Python",
    "python3-sqlparse",
    "cp -r $FROM/usr/lib/python3/dist-packages/sqlparse .",
    "use_sqlparse.py",
    "/usr/bin/python3 -m compileall -q .",
    "/usr/bin/python3 {}/use_sqlparse.py",
    "csv",
)
LIQUID = Library(
    "liquid",
    "Ruby",
    "ruby-liquid",
    "cp -r $FROM/usr/share/rubygems-integration/all/gems/liquid-*/lib .",
    "use_liquid.rb",
    "",
    "env RUBYLIB={}/lib /usr/bin/ruby {}/use_liquid.rb",
    "csv",
)

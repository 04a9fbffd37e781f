"""The regressions of the corpus: each is one mistake of a kind that people make, in one function."""

from regressions import libraries as lib
from regressions.checkouts import Regression
from regressions.waiting import WAITING

TUNED_ON = [
    Regression(
        "cjson-walks-to-the-tail",
        lib.CJSON,
        r"^add_item_to_array$",
        "cJSON.c",
        "suffix_object(child->prev, item);",
        "while (child->next) { child = child->next; } suffix_object(child, item);",
    ),
    Regression(
        "cjson-measures-from-the-start",
        lib.CJSON,
        r"^update_offset$",
        "cJSON.c",
        "buffer->offset += strlen((const char*)buffer_pointer);",
        "buffer->offset = strlen((const char*)buffer->buffer);",
    ),
    Regression(
        "picojson-copies-members",
        lib.PICOJSON,
        r"::_serialize\b",
        "picojson.h",
        "i->second._serialize(oi, indent);",
        "object members = *u_.object_; members[i->first]._serialize(oi, indent);",
    ),
    Regression(
        "picojson-looks-up-twice",
        lib.PICOJSON,
        r"::parse_object_item\b",
        "picojson.h",
        "default_parse_context ctx(&o[key], depths_);",
        "if (!o.count(key)) o.insert(std::make_pair(key, value())); o.erase(key);\n"
        "    default_parse_context ctx(&o[key], depths_);",
    ),
    Regression(
        "goldmark-trims-a-copy",
        lib.GOLDMARK,
        r"util\.IsBlank$",
        "src/github.com/yuin/goldmark/util/util.go",
        "func IsBlank(bs []byte) bool {",
        "func IsBlank(bs []byte) bool {\n\tbs = bytes.Join(bytes.Fields(bs), nil)",
    ),
    Regression(
        "rust-json-copies-strings",
        lib.RUST_JSON,
        r"::write_string$",
        "src/codegen.rs",
        "self.write(string.as_bytes())?;",
        "self.write(string.chars().collect::<String>().as_bytes())?;",
    ),
    Regression(
        "ocaml-csv-appends",
        lib.OCAML_CSV,
        r"Csv\.output_record$",
        "csv.ml",
        "                   write_escaped oc f\n",
        '                   write_escaped oc (Printf.sprintf "%s" (String.concat " " '
        "(String.split_on_char ' ' f)))\n",
    ),
    Regression(
        "ocaml-csv-scans-twice",
        lib.OCAML_CSV,
        r"Csv\.write_escaped$",
        "csv.ml",
        "and n = must_quote oc field len in",
        "and n = if must_quote oc field len < 0 then must_quote oc field len else must_quote oc field len in",
    ),
    Regression(
        "jsoup-loses-its-builders",
        lib.JSOUP,
        r"StringUtil\.borrowBuilder$",
        "org/jsoup/internal/StringUtil.java",
        "return builders.empty() ?",
        "return builders != null ?",
    ),
    Regression(
        "jsoup-compiles-a-pattern",
        lib.JSOUP,
        r"Normalizer\.lowerCase$",
        "org/jsoup/internal/Normalizer.java",
        "input.toLowerCase(Locale.ENGLISH)",
        'input.replaceAll("[\\\\x00-\\\\x08]", "").toLowerCase(Locale.ENGLISH)',
    ),
    Regression(
        "marked-counts-from-zero",
        lib.MARKED,
        r"getNextSafeSlug$",
        "marked.cjs",
        "occurenceAccumulator = this.seen[originalSlug];",
        "occurenceAccumulator = 0;",
    ),
    Regression(
        "marked-compiles-a-pattern",
        lib.MARKED,
        r"inlineText$",
        "marked.cjs",
        "this.rules.inline.text.exec(src);",
        "new RegExp(this.rules.inline.text.source.split('').join('')).exec(src);",
    ),
    Regression(
        "markdown-sorts-every-time",
        lib.MARKDOWN,
        r"^Registry\._sort$",
        "markdown/util.py",
        "self._is_sorted = True",
        "self._is_sorted = False",
    ),
    Regression(
        "markdown-imports-eagerly",
        lib.MARKDOWN,
        r"^asyncio$",
        "markdown/core.py",
        "import codecs\n",
        "import asyncio\nimport codecs\n",
    ),
    Regression(
        "kramdown-loses-its-patterns",
        lib.KRAMDOWN,
        r"span_pattern_cache$",
        "lib/kramdown/parser/kramdown.rb",
        "[stop_re][span_start] ||=",
        "[stop_re][span_start] =",
    ),
    Regression(
        "kramdown-escapes-in-passes",
        lib.KRAMDOWN,
        r"escape_html$",
        "lib/kramdown/utils/html.rb",
        "str.gsub(ESCAPE_RE_FROM_TYPE[type])",
        "str.chars.map(&:to_s).join.gsub(ESCAPE_RE_FROM_TYPE[type])",
    ),
    Regression(
        "lzma-loses-its-prices",
        lib.LZMA,
        r"LenPriceTableEncoder[.:]+GetPrice$",
        "LZMA/LzmaEncoder.cs",
        "return _prices[posState * Base.kNumLenSymbols + symbol];",
        "SetPrices(posState, Math.Min(symbol + 1, 4), _prices, posState * Base.kNumLenSymbols);\n"
        "\t\t\t\treturn _prices[posState * Base.kNumLenSymbols + symbol];",
    ),
]

# Other libraries, written once the search was tuned. Do not tune on these: add to the list above instead.
HELD_OUT = [
    Regression(
        "stb-hashes-weakly",
        lib.STB,
        r"^stbiw__zhash$",
        "stb_image_write.h",
        "data[0] + (data[1] << 8) + (data[2] << 16);",
        "data[0] ^ data[1] ^ data[2];",
    ),
    Regression(
        "simpleini-copies-a-section",
        lib.SIMPLEINI,
        r"::GetValue$",
        "SimpleIni.h",
        "typename TKeyVal::const_iterator iKeyVal = iSection->second.find(a_pKey);",
        "if (!TKeyVal(iSection->second).count(a_pKey)) return a_pDefault;\n"
        "    typename TKeyVal::const_iterator iKeyVal = iSection->second.find(a_pKey);",
        ("(ch == ';' || ch == '#')", "(ch == '#' || ch == ';')"),
    ),
    Regression(
        "go-yaml-compiles-a-pattern",
        lib.GO_YAML,
        r"\.resolve$",
        "src/gopkg.in/yaml.v2/resolve.go",
        "yamlStyleFloat.MatchString(plain)",
        "regexp.MustCompile(yamlStyleFloat.String()).MatchString(plain)",
    ),
    Regression(
        "ocaml-re-forgets-its-start",
        lib.OCAML_RE,
        r"\.find_initial_state$",
        "core.ml",
        "re.initial_states <- (cat, st) :: re.initial_states;",
        "",
        ("if pos < 0 then\n    -1", "if pos <= -1 then\n    -1"),
    ),
    Regression(
        "commons-csv-copies-its-header",
        lib.COMMONS_CSV,
        r"CSVRecord\.getHeaderMapRaw$",
        "org/apache/commons/csv/CSVRecord.java",
        "parser.getHeaderMapRaw();",
        "parser.getHeaderMap();",
    ),
    Regression(
        "js-yaml-splits-strings",
        lib.JS_YAML,
        r"^captureSegment$",
        "node_modules/js-yaml/lib/loader.js",
        "state.result += _result;",
        "state.result = state.result.split('').concat(_result.split('')).join('');",
        ("(c === 0x0A/* LF */) || (c === 0x0D/* CR */);", "c === 0x0D || c === 0x0A;"),
    ),
    Regression(
        "sqlparse-rebuilds-its-table",
        lib.SQLPARSE,
        r"^is_keyword$",
        "sqlparse/keywords.py",
        "or KEYWORDS.get(val, tokens.Name)",
        "or {word.upper(): kind for word, kind in KEYWORDS.items()}.get(val, tokens.Name)",
    ),
    Regression(
        "liquid-scans-its-filters",
        lib.LIQUID,
        r"invokable\?$",
        "lib/liquid/strainer_template.rb",
        "filter_methods.include?(method.to_s)",
        "filter_method_names.include?(method.to_s)",
        ("args.first\n", "args[0]\n"),
    ),
]

# These take more memory, and little more time.
MEMORY = [
    Regression(
        "cjson-rounds-strings-up",
        lib.CJSON,
        r"^parse_string$",
        "cJSON.c",
        'hooks.allocate(allocation_length + sizeof(""));',
        "hooks.allocate((allocation_length | 255) + 1);",
    ),
    Regression(
        "picojson-reserves-too-much",
        lib.PICOJSON,
        r"::parse_array_start\b",
        "picojson.h",
        "*out_ = value(array_type, false);",
        "*out_ = value(array_type, false); out_->get<array>().reserve(128);",
    ),
    Regression(
        "markdown-keeps-its-blocks",
        lib.MARKDOWN,
        r"\.parseBlocks$",
        "markdown/blockparser.py",
        "        while blocks:\n",
        "        while blocks:\n"
        "            self.__dict__.setdefault('pending', []).append('\\n\\n'.join(blocks))\n",
    ),
    Regression(
        "kramdown-sizes-texts-ahead",
        lib.KRAMDOWN,
        r"#add_text$",
        "lib/kramdown/parser/base.rb",
        "Element.new(type, text, nil,",
        "Element.new(type, String.new(text, capacity: 4096), nil,",
    ),
]

REGRESSIONS = TUNED_ON + HELD_OUT + MEMORY + WAITING

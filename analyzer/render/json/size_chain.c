/* A chain of references as JSON. */
#include "analyzer/render/json/size_chain.h"

#include "analyzer/render/json/values.h"

void size_chain_print_json(const char *symbol, const struct reference_chain *chain, FILE *out)
{
    json_t *document =
        json_pack("{si so so so}", "schema", JSON_SCHEMA, "symbol", json_text(symbol), "root",
                  json_text(chain->root), "chain", chain->root ? json_texts(&chain->names) : json_null());
    json_print(document, true, out);
    json_decref(document);
}

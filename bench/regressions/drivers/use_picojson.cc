// Parses a document and writes it out again.
#include "picojson.h"

#include <fstream>

int main(int argc, char **argv)
{
    std::string text;
    std::getline(std::ifstream(argv[argc - 1]), text, '\0');
    size_t bytes = 0;
    for (int round = 0; round < 20; round++) {
        picojson::value document;
        picojson::parse(document, text);
        bytes += document.serialize().size();
    }
    return bytes == 0;
}

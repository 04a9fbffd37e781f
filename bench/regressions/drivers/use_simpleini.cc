// Turns a table into sections, loads them, and reads one key of each.
#include "SimpleIni.h"

#include <fstream>

int main(int argc, char **argv)
{
    std::ifstream table(argv[argc - 1]);
    std::string text;
    int rows = 0;
    for (std::string row; std::getline(table, row); rows++)
        text += "[row" + std::to_string(rows) + "]\nkind = a\nsize = 3\nowner = b\ntext = " + row + "\n";
    size_t bytes = 0;
    for (int round = 0; round < 25; round++) {
        CSimpleIniA settings;
        settings.LoadData(text);
        for (int row = 0; row < 3 * rows; row++)
            bytes += strlen(settings.GetValue(("row" + std::to_string(row / 3)).c_str(), "text", ""));
    }
    return bytes == 0;
}

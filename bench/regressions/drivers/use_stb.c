/* Takes a file's bytes as an image, and encodes it as PNG. */
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include "stb_image_write.h"

static unsigned char pixels[512 * 512];

int main(int argc, char **argv)
{
    if (!fread(pixels, 1, sizeof pixels, fopen(argv[argc - 1], "r")))
        return 1;
    stbi_write_png_compression_level = 64;
    for (int round = 0, size; round < 8; round++)
        free(stbi_write_png_to_mem(pixels, 512, 512, 512, 1, &size));
}

# Writes the file INPUT as the C array SYMBOL in OUTPUT.
file(READ ${INPUT} bytes HEX)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
file(WRITE ${OUTPUT} "#include <stddef.h>\nconst char ${SYMBOL}[] = {${bytes}0};\n"
                     "const size_t ${SYMBOL}_size = sizeof ${SYMBOL} - 1;\n")

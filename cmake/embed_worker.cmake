# Writes OUTPUT, a C++ file that defines worker_program() as the content of the file INPUT.
file(SIZE "${INPUT}" size)
file(READ "${INPUT}" digits HEX)
string(REGEX REPLACE ".." "\\\\x\\0" text "${digits}")
file(WRITE "${OUTPUT}" "#include <string_view>\n\nnamespace cuvet::machine {\n"
  "std::string_view worker_program() { return {\"${text}\", ${size}}; }\n}\n")

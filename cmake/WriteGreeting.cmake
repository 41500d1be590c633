# cmake -DOUTPUT=FILE -P WriteGreeting.cmake -- SOURCE...
#
# Writes the definition of greeting() (source/compiler/protocol.h). Only the sources' contents count, so the same
# sources give the same digest in any folder.

set(digests "")
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(position RANGE 5 ${last})
    file(SHA256 "${CMAKE_ARGV${position}}" digest)
    string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
file(WRITE "${OUTPUT}" "#include \"compiler/protocol.h\"

std::string_view nadir::compiler::greeting() {
    return \"nadir build ${digest}\\n\";
}
")

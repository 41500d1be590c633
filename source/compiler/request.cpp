#include "compiler/request.h"

#include "compiler/archive.h"

namespace nadir::compiler {

template <class Archive>
void serialize(Archive &archive, RequestPart &part) {
    archive(part.spirv, part.exporters, part.addresses);
}

template <class Archive>
void serialize(Archive &archive, Request &request) {
    archive(request.parts, request.options.oneLane, request.options.optimize, request.options.roundsCorrectly,
            request.linking);
}

std::string encode(const Request &request) {
    return toBytes(request);
}

Request decodeRequest(std::string_view bytes) {
    return fromBytes<Request>(bytes);
}

} // namespace nadir::compiler

#pragma once

#include <nlohmann/json.hpp>

#include <optional>

namespace nadir::cli {

using Json = nlohmann::ordered_json;

/// In ASCII, so that no name can speak to a terminal. Bytes that are not UTF-8 become U+FFFD.
inline std::string dump(const Json &value, int indent = -1) {
    return value.dump(indent, ' ', true, Json::error_handler_t::replace);
}

template <class Value>
Json orNull(const std::optional<Value> &value) {
    return value ? Json(*value) : Json();
}

} // namespace nadir::cli

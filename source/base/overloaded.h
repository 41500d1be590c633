#pragma once

#include <concepts>

namespace nadir {

/// Several lambdas as one visitor, so that std::visit fails to compile when an alternative has none.
template <class... Functions>
struct Overloaded : Functions... {
    using Functions::operator()...;
};

template <class... Functions>
Overloaded(Functions...) -> Overloaded<Functions...>;

/// For a lambda that takes several alternatives.
template <class T, class... Types>
concept OneOf = (std::same_as<T, Types> || ...);

} // namespace nadir

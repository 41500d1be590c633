#include "card.h"

#include <numeric>

namespace stand_in {

CUuuid Card::uuid() const {
    CUuuid made{};
    std::iota(std::begin(made.bytes), std::end(made.bytes), bus + 0x3d);
    return made;
}

std::string Card::uuidText() const {
    constexpr const char *digits = "0123456789abcdef";
    const CUuuid id = uuid();
    std::string text = "GPU";
    for (size_t i = 0; i < sizeof id.bytes; ++i) {
        if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10)
            text += '-';
        const auto byte = static_cast<unsigned char>(id.bytes[i]);
        text += {digits[byte >> 4], digits[byte & 15]};
    }
    return text;
}

std::deque<Card> &cards() {
    // The driver's threads may still call while the process exits.
    static auto &all = *new std::deque<Card>(1);
    return all;
}

} // namespace stand_in

#include "drivers/ras.h"

#include <drm_ras.h>
#include <linux/genetlink.h>

namespace nadir::emulator {
namespace {

constexpr std::uint16_t rasFamily = 40;

template <class T>
T take(std::string_view bytes) {
    T value;
    require(bytes.size() >= sizeof value);
    bytes.copy(reinterpret_cast<char *>(&value), sizeof value);
    return value;
}

std::string attribute(std::uint16_t type, const std::string &value) {
    std::string bytes = bytesOf(nlattr{static_cast<std::uint16_t>(NLA_HDRLEN + value.size()), type}) + value;
    bytes.resize(NLA_ALIGN(bytes.size()));
    return bytes;
}
std::string text(std::uint16_t type, std::string_view value) {
    return attribute(type, std::string(value) + '\0');
}
std::string number(std::uint16_t type, std::uint32_t value) {
    return attribute(type, bytesOf(value));
}

using Attributes = std::map<int, std::string_view>;

Attributes parseAttributes(std::string_view bytes) {
    Attributes attributes;
    while (bytes.size() >= NLA_HDRLEN) {
        const auto header = take<nlattr>(bytes);
        require(header.nla_len >= NLA_HDRLEN && header.nla_len <= bytes.size());
        attributes[header.nla_type & NLA_TYPE_MASK] = bytes.substr(NLA_HDRLEN, header.nla_len - NLA_HDRLEN);
        bytes.remove_prefix(std::min<size_t>(NLA_ALIGN(header.nla_len), bytes.size()));
    }
    return attributes;
}

std::string describeFamily(Attributes &attributes) {
    const std::string_view name = attributes[CTRL_ATTR_FAMILY_NAME];
    require(name.substr(0, name.find('\0')) == DRM_RAS_FAMILY_NAME, ENOENT);
    return bytesOf(genlmsghdr{CTRL_CMD_NEWFAMILY, 2}) + text(CTRL_ATTR_FAMILY_NAME, DRM_RAS_FAMILY_NAME) +
           attribute(CTRL_ATTR_FAMILY_ID, bytesOf(rasFamily)) +
           number(CTRL_ATTR_VERSION, DRM_RAS_FAMILY_VERSION) + number(CTRL_ATTR_HDRSIZE, 0) +
           number(CTRL_ATTR_MAXATTR, 0);
}

/// Each card has one node for each severity.
std::vector<std::string> serveRas(Machine &machine, std::uint8_t command, bool dump, Attributes &attributes) {
    const std::string header = bytesOf(genlmsghdr{command, DRM_RAS_FAMILY_VERSION});
    std::vector<std::string> replies;
    if (command == DRM_RAS_CMD_LIST_NODES && dump) {
        for (Card &card : machine.cards)
            for (unsigned severity = 0; hasRas(card) && severity < rasSeverities.size(); ++severity)
                replies.push_back(header + number(DRM_RAS_A_NODE_ATTRS_NODE_ID, 2 * card.index() + severity) +
                                  text(DRM_RAS_A_NODE_ATTRS_DEVICE_NAME, card.description().address.name()) +
                                  text(DRM_RAS_A_NODE_ATTRS_NODE_NAME, rasSeverities[severity]) +
                                  number(DRM_RAS_A_NODE_ATTRS_NODE_TYPE, DRM_RAS_NODE_TYPE_ERROR_COUNTER));
        return replies;
    }
    const bool clears = command == DRM_RAS_CMD_CLEAR_ERROR_COUNTER;
    require(command == DRM_RAS_CMD_GET_ERROR_COUNTER || (clears && !dump), EOPNOTSUPP);
    const auto node = take<std::uint32_t>(attributes[DRM_RAS_A_ERROR_COUNTER_ATTRS_NODE_ID]);
    const auto first = dump ? 1 : take<std::uint32_t>(attributes[DRM_RAS_A_ERROR_COUNTER_ATTRS_ERROR_ID]);
    require(node / 2 < machine.cards.size() && hasRas(machine.cards[node / 2]), ENOENT);
    require(first >= 1 && first < rasComponents.size());
    auto &counters = machine.cards[node / 2].binding()->errors.at(node % 2);
    for (std::uint32_t id = first; id < (dump ? rasComponents.size() : first + 1); ++id)
        if (clears)
            counters.at(id) = 0;
        else
            replies.push_back(header + number(DRM_RAS_A_ERROR_COUNTER_ATTRS_ERROR_ID, id) +
                              text(DRM_RAS_A_ERROR_COUNTER_ATTRS_ERROR_NAME, rasComponents[id]) +
                              number(DRM_RAS_A_ERROR_COUNTER_ATTRS_ERROR_VALUE, counters.at(id)));
    return replies;
}

} // namespace

bool hasRas(const Card &card) {
    return card.onXe() && card.gpu().isPonteVecchio() && !card.binding()->ended;
}

std::vector<std::string> answerGenericNetlink(Machine &machine, const Caller &caller,
                                              std::string_view request, std::uint32_t port) {
    const auto header = take<nlmsghdr>(request);
    const bool dump = (header.nlmsg_flags & NLM_F_DUMP) == NLM_F_DUMP;
    const auto message = [&](std::uint16_t type, std::uint16_t flags, const std::string &body) {
        const auto size = static_cast<std::uint32_t>(NLMSG_HDRLEN + body.size());
        return bytesOf(nlmsghdr{size, type, flags, header.nlmsg_seq, port}) + body;
    };
    std::vector<std::string> datagrams;
    int error = 0;
    try {
        request = request.substr(0, header.nlmsg_len);
        require(request.size() >= NLMSG_HDRLEN + GENL_HDRLEN);
        const std::uint8_t command = take<genlmsghdr>(request.substr(NLMSG_HDRLEN)).cmd;
        Attributes attributes = parseAttributes(request.substr(NLMSG_HDRLEN + GENL_HDRLEN));
        std::vector<std::string> replies;
        if (header.nlmsg_type == GENL_ID_CTRL) {
            require(command == CTRL_CMD_GETFAMILY, EOPNOTSUPP);
            if (dump)
                attributes[CTRL_ATTR_FAMILY_NAME] = DRM_RAS_FAMILY_NAME;
            replies = {describeFamily(attributes)};
        } else {
            require(header.nlmsg_type == rasFamily, ENOENT);
            require(caller.privileged(), EPERM);
            replies = serveRas(machine, command, dump, attributes);
        }
        for (const std::string &reply : replies)
            datagrams.push_back(message(header.nlmsg_type, dump ? NLM_F_MULTI : 0, reply));
    } catch (const Errno &failure) {
        error = -failure.code;
    }
    if (dump && !error)
        datagrams.push_back(message(NLMSG_DONE, NLM_F_MULTI, bytesOf(0)));
    else if (error || (header.nlmsg_flags & NLM_F_ACK))
        datagrams.push_back(message(NLMSG_ERROR, NLM_F_CAPPED, bytesOf(nlmsgerr{error, header})));
    return datagrams;
}

} // namespace nadir::emulator

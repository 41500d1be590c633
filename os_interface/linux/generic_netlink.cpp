#include "os_interface/linux/generic_netlink.h"

#include "base/error.h"

#include <linux/genetlink.h>
#include <sys/socket.h>

#include <cstring>

namespace nadir::os {
namespace {

template <class Value>
std::string bytesOf(const Value &value) {
    return {reinterpret_cast<const char *>(&value), sizeof value};
}

/// Missing bytes are zeros.
template <class Value>
Value startOf(std::string_view bytes) {
    Value value{};
    bytes.copy(reinterpret_cast<char *>(&value), sizeof value);
    return value;
}

/// Removes a message or an attribute from the front of `bytes`, and returns what follows its header.
std::string_view takeBody(std::string_view &bytes, size_t headerLength, size_t length) {
    if (length < headerLength || length > bytes.size())
        fail(ZE_RESULT_ERROR_UNKNOWN, "a netlink reply is garbled");
    const std::string_view body = bytes.substr(headerLength, length - headerLength);
    bytes.remove_prefix(std::min<size_t>(NLMSG_ALIGN(length), bytes.size()));
    return body;
}

GenericNetlink::Attributes parseAttributes(std::string_view body) {
    GenericNetlink::Attributes attributes;
    takeBody(body, GENL_HDRLEN, GENL_HDRLEN);
    while (!body.empty()) {
        const auto header = startOf<nlattr>(body);
        attributes[static_cast<uint16_t>(header.nla_type & NLA_TYPE_MASK)] =
            takeBody(body, NLA_HDRLEN, header.nla_len);
    }
    return attributes;
}

} // namespace

GenericNetlink::Attributes &GenericNetlink::Attributes::set(uint16_t type, uint32_t number) {
    (*this)[type] = bytesOf(number);
    return *this;
}

uint32_t GenericNetlink::Attributes::number(uint16_t type) const {
    return startOf<uint32_t>(at(type));
}

std::string GenericNetlink::Attributes::name(uint16_t type) const {
    return at(type).substr(0, at(type).find('\0'));
}

GenericNetlink::GenericNetlink(const std::string &family)
    : name_("the netlink family " + family), family_(GENL_ID_CTRL) {
    socket_ = Descriptor(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC));
    if (!socket_)
        failSystem(errno, "reach", name_);
    Attributes named;
    named[CTRL_ATTR_FAMILY_NAME] = family + '\0';
    family_ = static_cast<uint16_t>(request(CTRL_CMD_GETFAMILY, named).at(0).number(CTRL_ATTR_FAMILY_ID));
}

std::vector<GenericNetlink::Attributes> GenericNetlink::request(uint8_t command, const Attributes &attributes,
                                                                bool dump) {
    std::string payload = bytesOf(genlmsghdr{.cmd = command, .version = 1});
    for (const auto &[type, bytes] : attributes) {
        payload += bytesOf(nlattr{static_cast<uint16_t>(NLA_HDRLEN + bytes.size()), type}) + bytes;
        payload.resize(NLA_ALIGN(payload.size()));
    }
    const std::lock_guard lock(mutex_);
    const auto flags = static_cast<uint16_t>(NLM_F_REQUEST | (dump ? NLM_F_DUMP : NLM_F_ACK));
    const std::string message = bytesOf(nlmsghdr{static_cast<uint32_t>(NLMSG_HDRLEN + payload.size()),
                                                 family_, flags, ++sequence_, 0}) +
                                payload;
    if (uninterrupted([&] { return send(socket_.get(), message.data(), message.size(), MSG_NOSIGNAL); }) < 0)
        failSystem(errno, "ask", name_);

    std::vector<Attributes> replies;
    for (std::string buffer(size_t{32} << 10, '\0');;) {
        const ssize_t size =
            uninterrupted([&] { return recv(socket_.get(), buffer.data(), buffer.size(), 0); });
        if (size <= 0)
            failSystem(size < 0 ? errno : ENODATA, "hear from", name_);
        for (std::string_view rest(buffer.data(), static_cast<size_t>(size)); !rest.empty();) {
            const auto header = startOf<nlmsghdr>(rest);
            const std::string_view body = takeBody(rest, NLMSG_HDRLEN, header.nlmsg_len);
            if (header.nlmsg_seq != sequence_)
                continue;
            if (header.nlmsg_type != NLMSG_ERROR && header.nlmsg_type != NLMSG_DONE)
                replies.push_back(parseAttributes(body));
            else if (const int error = -startOf<int>(body); error > 0)
                failSystem(error, "ask", name_);
            else
                return replies;
        }
    }
}

} // namespace nadir::os

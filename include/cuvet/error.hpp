#pragma once

#include <stdexcept>

namespace cuvet {

/// The base of every exception that cuvet throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller asked for something that makes no sense, such as an unknown GPU name.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A path could not be opened, read or written.
class IoError : public Error {
 public:
  using Error::Error;
};

/// Input bytes are damaged or truncated.
class MalformedInput : public Error {
 public:
  using Error::Error;
};

/// Input is past one of the limits on size, count or nesting.
class LimitReached : public Error {
 public:
  using Error::Error;
};

}  // namespace cuvet

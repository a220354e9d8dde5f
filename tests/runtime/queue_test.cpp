// Tests the weights, the closing and the cancellation of a `BoundedQueue`.
#include <doctest/doctest.h>

#include <chrono>
#include <future>
#include <headrace/queue.hpp>

#include "support/stages.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

struct CallWithFeed : Source {
  explicit CallWithFeed(std::function<void(Feed&)> its_body) : body(std::move(its_body)) {}
  void produce(Feed& feed) const override { body(feed); }

  std::function<void(Feed&)> body;
};

/// Runs `body` as a source, since `pop` needs a context.
void with_feed(const std::function<void(Feed&)>& body) {
  Rig rig;
  rig.add<CallWithFeed>("call", body);
  rig.run("  c: {use: test.call}\n");
}

std::future<bool> start_push(BoundedQueue<int>& queue, int value) {
  return std::async(std::launch::async, [&queue, value] { return queue.push(value, 1); });
}

template <class T>
bool is_blocked(const std::future<T>& call) {
  return call.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout;
}

}  // namespace

TEST_SUITE_BEGIN("runtime");

TEST_CASE("a queue is full by its values' weights, and always takes a value of weight 0") {
  with_feed([](Feed& feed) {
    BoundedQueue<int> queue(10);
    CHECK(queue.push(1, 9));
    CHECK(queue.push(2, 10));
    CHECK(queue.push(3, 0));
    std::future<bool> push = start_push(queue, 4);
    CHECK(is_blocked(push));
    CHECK(queue.pop(feed) == 1);
    CHECK(is_blocked(push));
    CHECK(queue.pop(feed) == 2);
    CHECK(push.get());
    CHECK(queue.pop(feed) == 3);
    CHECK(queue.pop(feed) == 4);
  });
}

TEST_CASE("closing a queue refuses new values, keeps the queued ones and wakes all who wait") {
  with_feed([](Feed& feed) {
    BoundedQueue<int> full(1);
    CHECK(full.push(1, 1));
    std::future<bool> push = start_push(full, 2);
    CHECK(is_blocked(push));
    full.close();
    CHECK(!push.get());
    CHECK(!full.push(3, 0));
    CHECK(full.pop(feed) == 1);
    CHECK(!full.pop(feed));

    BoundedQueue<int> empty(1);
    auto pop = std::async(std::launch::async, [&] { return empty.pop(feed); });
    CHECK(is_blocked(pop));
    empty.close();
    CHECK(!pop.get());
  });
}

TEST_CASE("a wait for a queue ends when the input fails") {
  const auto fail_while_waiting = [](Feed& feed) {
    BoundedQueue<int> queue(1);
    auto pop = std::async(std::launch::async, [&] { return queue.pop(feed); });
    CHECK(is_blocked(pop));
    feed.fail(std::make_exception_ptr(Error("no disk")));
    CHECK_THROWS_AS(pop.get(), Cancelled);
  };
  CHECK_THROWS_WITH(with_feed(fail_while_waiting), "no disk (stage \"c\", test.call)");
}

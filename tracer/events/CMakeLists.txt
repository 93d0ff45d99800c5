hpcsample_library(events USES base PRIVATE dep::asio Threads::Threads)

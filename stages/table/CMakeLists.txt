headrace_add_domain(table CPU_SOURCES histogram.cpp npy.cpp)
headrace_add_shipped_plugin(table DOMAINS table CPU_SOURCES write.cpp)

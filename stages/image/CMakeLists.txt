find_package(PNG REQUIRED)

headrace_add_domain(image CPU_SOURCES png.cpp LIBRARIES PNG::PNG)

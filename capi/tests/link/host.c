/* Stands in for a server: it loads the module that it is given, and calls its `run`. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *module = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    int (*run)(void) = module ? (int (*)(void))dlsym(module, "run") : NULL;

    if (!run) {
        fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "usage: host MODULE");
        return 2;
    }
    return run();
}

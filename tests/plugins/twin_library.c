/* A library whose two versions share a name and a symbol. */
int twin_version(void) { return VERSION; }

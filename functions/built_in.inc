// Every file of built-in functions is listed here once: its heading in the reference page, and its entry point.
OSMIA_FUNCTIONS("Maps and structs", registerAccessFunctions)
OSMIA_FUNCTIONS("Conditionals", registerCastFunctions)
OSMIA_FUNCTIONS("Geography", registerGeoFunctions)

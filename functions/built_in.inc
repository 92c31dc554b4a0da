// Every file of built-in functions is listed here once: its heading in the reference page, and its entry point.
OSMIA_FUNCTIONS("Maps and structs", registerAccessFunctions)
OSMIA_FUNCTIONS("Conditionals", registerCastFunctions)
OSMIA_FUNCTIONS("Geography", registerGeoFunctions)
OSMIA_FUNCTIONS("Dates and times", registerDateConstructionFunctions)
OSMIA_FUNCTIONS("Dates and times", registerDateFieldFunctions)
OSMIA_FUNCTIONS("Dates and times", registerDateStepFunctions)
OSMIA_FUNCTIONS("Dates and times", registerDateTextFunctions)

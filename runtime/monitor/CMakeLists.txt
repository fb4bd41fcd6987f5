domino_library(monitor COLD PUBLIC domino_service PRIVATE nlohmann_json::nlohmann_json PkgConfig::HTTPLIB)
domino_embed(domino_monitor pageHtml page/index.html)
domino_embed(domino_monitor pageScript page/page.js)
domino_embed(domino_monitor pageStyle page/page.css)

// Input for a compiler run: template-heavy code gives deep and varied stacks.
#include <iostream>
#include <map>
#include <regex>

int main()
{
    std::map<std::string, std::regex> patterns{{"word", std::regex("[a-z]+")}};
    std::cout << std::regex_match("abc", patterns["word"]) << '\n';
}

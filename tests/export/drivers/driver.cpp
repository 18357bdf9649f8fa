#include <fstream>
#include <iostream>
#include <string>

#define main play
#include "bot.cpp"
#undef main

int main(int argc, char** argv) {
    for (std::string line; std::getline(std::cin, line);) {
        std::remove("input.txt");
        std::ofstream input("input.txt", std::ios::binary);
        for (size_t at = 0; at < line.size(); at += 2) {
            input.put(static_cast<char>(std::stoi(line.substr(at, 2), 0, 16)));
        }
        input.close();
        const int status = play(argc, argv);
        std::ifstream file("move.txt");
        std::string move = "none";
        if (file) std::getline(file, move, '\0');
        std::cout << status << ' ' << move << '\n';
        std::cerr << "--\n";
    }
}

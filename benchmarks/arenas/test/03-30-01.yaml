# Food in each of four stalls.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 1000
    passMark: 3
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 4}
      rotations: [0]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 10, y: 0, z: 32}
      - !Vector3 {x: 30, y: 0, z: 32}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 0.5, y: 3, z: 16}
      - !Vector3 {x: 0.5, y: 3, z: 16}
    - !Item
      name: WallTransparent
      positions:
      - !Vector3 {x: 20, y: 0, z: 32}
      rotations: [0]
      sizes:
      - !Vector3 {x: 0.5, y: 3, z: 16}
    - !Item
      name: GoodGoalMulti
      positions:
      - !Vector3 {x: 5, y: 0, z: 37}
      - !Vector3 {x: 15, y: 0, z: 37}
      - !Vector3 {x: 25, y: 0, z: 37}
      - !Vector3 {x: 35, y: 0, z: 37}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}

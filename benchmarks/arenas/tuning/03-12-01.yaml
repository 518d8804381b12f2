# Two staggered walls, one transparent.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 5, y: 0, z: 35}
      rotations: [180]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 14, y: 0, z: 25}
      rotations: [0]
      sizes:
      - !Vector3 {x: 0.5, y: 3, z: 30}
    - !Item
      name: WallTransparent
      positions:
      - !Vector3 {x: 27, y: 0, z: 15}
      rotations: [0]
      sizes:
      - !Vector3 {x: 0.5, y: 3, z: 30}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 34, y: 0, z: 6}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
